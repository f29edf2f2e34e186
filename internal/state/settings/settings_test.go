package settings_test

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/slicelane/slicelane"
	"github.com/slicelane/slicelane/client"
	"github.com/slicelane/slicelane/internal/state/settings"
)

// parse reads flags that are written as name=value.
func parse(t *testing.T, flags ...string) (s settings.Settings, off settings.Off) {
	t.Helper()
	for _, flag := range flags {
		name, value, _ := strings.Cut(flag, "=")
		if err := entry(name).Parse(value, &s, &off); err != nil {
			t.Fatalf("%s: %v", flag, err)
		}
	}
	return s, off
}

func entry(flag string) settings.Entry {
	return settings.All[slices.IndexFunc(settings.All, func(e settings.Entry) bool { return e.Flag == flag })]
}

// The text is what format 1 hashed.
func TestTheIdentityIsSpeltAsItWasReleased(t *testing.T) {
	s, _ := parse(t, "raw-cells=true", "out=/o.csv", "limit=5", "regroup=true", "group-by=a", "param=z=1", "param=b=<2>",
		"decimal=comma", "skip-lines=0", "format=csv", "keys=true", "staged=true", "key=k", "lanes=3", "rejects=/r.csv", "slice-size=9")
	s.Input, s.InputVersion, s.Command = "/in", "v", []string{"cat"}
	const want = `{"job":"j","key":"k","staged":true,"input":"/in","version":"v","keys":true,"options":{"format":"csv","skip_lines":0,"decimal":"comma"},` +
		`"params":{"b":"\u003c2\u003e","z":"1"},"command":["cat"],"group_by":"a","regroup":true,"limit":5,"out":"/o.csv","raw_cells":true}`
	if got := string(settings.Identity("j", &s, nil)); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if got := string(settings.Identity("j", &settings.Settings{Params: map[string]string{}}, nil)); got != `{"job":"j"}` {
		t.Errorf("got %s", got)
	}
}

func TestASettingIsLeftOutGivenOrTurnedOff(t *testing.T) {
	job, _ := parse(t, "rate=5", "lanes=2", "deadline=1h", "max-rejects=3", "regroup=true", "group-by=a")
	asked, off := parse(t, "rate=none", "lanes=none", "lanes=7", "max-rejects=0", "regroup=false")
	want, _ := parse(t, "lanes=7", "deadline=1h", "max-rejects=0", "group-by=a")
	if diff := cmp.Diff(want, asked.Over(job, off)); diff != "" {
		t.Error(diff)
	}
	if got := off.Overriding(&job); !slices.Equal(got, settings.Off{"regroup"}) || off.Overriding(&want) != nil {
		t.Errorf("the identity has %v turned off", got)
	}

	request, _ := json.Marshal(asked)
	request, err := settings.AddOff(request, off)
	rest, back := settings.TakeOff(request)
	slices.Sort(back)
	if err != nil || string(request) != `{"lanes":7,"max_rejects":"0","rate":"none","regroup":false}` ||
		string(rest) != `{"lanes":7,"max_rejects":"0"}` || !slices.Equal(back, off) {
		t.Errorf("%s came back as %s and %v: %v", request, rest, back, err)
	}
}

func TestEveryFlagReadsBackWhatItSpells(t *testing.T) {
	flags := map[string]bool{}
	for _, e := range settings.All {
		if e.Help == "" {
			continue
		}
		var s, back settings.Settings
		var off settings.Off
		if !slices.ContainsFunc([]string{"90s", "12", "true", "a=1", "reject", "records"}, func(text string) bool { s = settings.Settings{}; return e.Parse(text, &s, &off) == nil }) {
			t.Fatalf("--%s takes none of the samples", e.Flag)
		}
		words := append(e.Words(&s, nil), "true")
		if err := e.Parse(words[1], &back, &off); err != nil || !back.Equal(s) || s.Equal(settings.Settings{}) || flags[e.Flag] {
			t.Errorf("%q reads back as %+v: %v", words, back, err)
		}
		flags[e.Flag] = true
	}
}

func TestDefaultsAndBounds(t *testing.T) {
	got, err := settings.Settings{}.Resolve(true, settings.Workers{MaxSliceTimeout: time.Minute})
	if want, _ := parse(t, "slice-size=1000", "lot=all", "concurrency=1", "attempts=3", "on-failure=fail", "outage=10m", "backoff=2s", "slice-timeout=1m"); err != nil || !got.Equal(want) {
		t.Errorf("got %+v, %v", got, err)
	}
	for flag, want := range map[string]string{
		"slice-size=1000001": "--slice-size is 1000001: give 1 to 1000000",
		"backoff=16m":        "--backoff is 16m0s: give 1ms to 15m0s",
		"concurrency=1001":   "--concurrency is 1001: give 1 to 1000",
	} {
		s, _ := parse(t, flag)
		if _, err := s.Resolve(true, settings.Workers{}); err == nil || err.Error() != want {
			t.Errorf("%s: got %v", flag, err)
		}
	}
	if _, err := settings.TurnOff("rate", "attempts"); err == nil || !strings.Contains(err.Error(), "max-rejects") {
		t.Errorf("got %v", err)
	}
}

// A field whose name or type is one letter off would be dropped in silence.
func TestEveryPublicFieldReachesItsSetting(t *testing.T) {
	for public, others := range map[reflect.Type][]string{
		reflect.TypeFor[slicelane.Options](): {"Description", "Params", "HoldGroup", "Source", "Partitions", "Verify", "Finish"},
		reflect.TypeFor[client.Request]():    {"Job", "Again", "None"},
	} {
		for field := range public.Fields() {
			filled := reflect.New(public)
			sample := map[reflect.Kind]string{reflect.String: `"x"`, reflect.Bool: "true", reflect.Slice: `["x"]`, reflect.Map: `{"x":"1"}`}[field.Type.Kind()]
			if sample == "" {
				sample = "1"
			}
			if field.Type == reflect.TypeFor[map[string]float64]() {
				sample = `{"x":1}`
			}
			if slices.Contains(others, field.Name) {
				continue
			} else if err := json.Unmarshal([]byte(sample), filled.Elem().FieldByIndex(field.Index).Addr().Interface()); err != nil {
				t.Fatal(err)
			}
			if settings.From(filled.Interface()).Equal(settings.Settings{}) {
				t.Errorf("%s.%s fills no setting", public, field.Name)
			}
		}
	}
}

func TestRejectLimits(t *testing.T) {
	for _, c := range []struct {
		limit            settings.RejectLimit
		rejected         int64
		sealed, exceeded bool
	}{
		{"", 200, true, false}, {"0", 0, true, false}, {"0", 1, false, true},
		{"2.5%", 5, true, false}, {"2.5%", 6, true, true}, {"2.5%", 6, false, false},
	} {
		if c.limit.Exceeded(c.rejected, 200, c.sealed) != c.exceeded {
			t.Errorf("wrong for %+v of 200 records", c)
		}
	}
}
