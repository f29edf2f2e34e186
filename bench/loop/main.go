// Loop does the typed contest's work on one goroutine, with the standard library: loop IN OUT.
package main

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"log"
	"os"
	"strconv"
	"time"

	"github.com/shopspring/decimal"

	"github.com/slicelane/slicelane/bench/order"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	rounds := must(strconv.Atoi(os.Getenv("ROUNDS")))
	rows := csv.NewReader(must(os.Open(os.Args[1])))
	rows.ReuseRecord = true
	out := bufio.NewWriter(must(os.Create(os.Args[2])))
	encoder := json.NewEncoder(out)
	must(rows.Read())
	for {
		row, err := rows.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		check(err)
		check(encoder.Encode(order.Sign(order.Order{
			ID: must(strconv.ParseInt(row[0], 10, 64)), Customer: row[1], Email: row[2], City: row[3], Note: row[4],
			Total: must(decimal.NewFromString(row[5])), Day: must(time.Parse(time.DateOnly, row[6])), Paid: must(strconv.ParseBool(row[7])),
		}, rounds)))
	}
	check(out.Flush())
}
