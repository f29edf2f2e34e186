// River inserts no-op jobs into a new River queue and works them all off: river COUNT SQLITE-FILE|POSTGRES-URL.
package main

import (
	"context"
	"database/sql"
	"log"
	"log/slog"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"
	_ "modernc.org/sqlite"
)

const workers, insertAtOnce = 2000, 2000

type noop struct{ N int }

func (noop) Kind() string { return "noop" }

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	count, database := must(strconv.Atoi(os.Args[1])), os.Args[2]
	if strings.HasPrefix(database, "postgres") {
		pool := must(pgxpool.New(context.Background(), database))
		must(pool.Exec(context.Background(), "DROP SCHEMA public CASCADE; CREATE SCHEMA public"))
		drain(riverpgxv5.New(pool), count)
		return
	}
	db := must(sql.Open("sqlite", "file:"+database+"?_pragma=journal_mode(WAL)&_pragma=synchronous(NORMAL)"))
	db.SetMaxOpenConns(1) // as River's docs advise
	drain(riversqlite.New(db), count)
}

func drain[Tx any](driver riverdriver.Driver[Tx], count int) {
	ctx, quiet := context.Background(), slog.New(slog.DiscardHandler)
	must(must(rivermigrate.New(driver, &rivermigrate.Config{Logger: quiet})).Migrate(ctx, rivermigrate.DirectionUp, nil))
	all := river.NewWorkers()
	river.AddWorker(all, river.WorkFunc(func(context.Context, *river.Job[noop]) error { return nil }))
	client := must(river.NewClient(driver, &river.Config{
		Workers: all, Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: workers}},
		FetchCooldown: 2 * time.Millisecond, FetchPollInterval: 20 * time.Millisecond, Logger: quiet,
	}))
	for at := 0; at < count; at += insertAtOnce {
		jobs := make([]river.InsertManyParams, min(insertAtOnce, count-at))
		for i := range jobs {
			jobs[i].Args = noop{at + i}
		}
		must(client.InsertManyFast(ctx, jobs))
	}
	completed, _ := client.SubscribeConfig(&river.SubscribeConfig{ChanSize: count, Kinds: []river.EventKind{river.EventKindJobCompleted}})
	if err := client.Start(ctx); err != nil {
		log.Fatal(err)
	}
	for range count {
		<-completed
	}
}
