package output

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/cost"
	"github.com/sparktune/sparktune/tuner"
	"github.com/shopspring/decimal"
)

// ReadScala lets the fuzz targets read from memory.
var ReadScala = readScala

// Render lets them write to it. It renders every summary and tuned file, and returns those that are JSON.
func Render(r *tuner.Result) map[string][]byte {
	files := map[string][]byte{}
	for _, d := range summaries(r) {
		var text bytes.Buffer
		if err := d.content(&text); err != nil || strings.HasSuffix(d.name, ".json") {
			files[d.name] = text.Bytes()
		}
	}
	for i, stem := range fileStems(r.Clusters) {
		var w tunedWriter
		w.start(r, &r.Clusters[i])
		files[stem+manualSuffix] = bytes.Clone(w.file(manual))
		files[stem+dynamicSuffix] = w.file(dynamic)
	}
	return files
}

func TestPricerAgreesWithDecimals(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	anySize := func(bits int) int64 { return random.Int64N(2 << random.IntN(bits)) }
	rate := func() sparktune.Money { return sparktune.NewMoney(decimal.New(anySize(50), -random.Int32N(18))) }
	for i := range 20_000 {
		rates, use := cost.MachineRates{Master: rate(), Worker: rate()}, cost.Use{Length: sparktune.Millis(anySize(60)), WorkerTime: sparktune.Millis(anySize(60))}
		if i == 0 {
			// Exactly half of the last place.
			rates, use = cost.MachineRates{Master: sparktune.NewMoney(decimal.New(5, -5))}, cost.Use{Length: 3_600_000}
		}
		var l layout
		newPricer(rates).write(&l, use)
		if want := rates.Cost(use, eurPlaces).Fixed(eurPlaces); string(l.text) != want {
			t.Fatalf("%v at %v: got %s, want %s", use, rates, l.text, want)
		}
	}
}

func TestTimesHaveTheFewestExactDigitsInThrees(t *testing.T) {
	for nanos, want := range map[int]string{0: "", 100_000_000: ".100", 1_000_000: ".001", 1_500_000: ".001500", 1: ".000000001"} {
		var l layout
		l.time(time.Date(2026, 3, 14, 2, 0, 0, nanos, time.FixedZone("", 3600)))
		if want = `"2026-03-14T01:00:00` + want + `Z"`; string(l.text) != want {
			t.Errorf("got %s, want %s", l.text, want)
		}
	}
}

// endless repeats its text, and counts the bytes taken.
type endless struct {
	text  string
	taken int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.taken%len(e.text):])
	e.taken += n
	return n, nil
}

func TestLimitsStopTheReading(t *testing.T) {
	const total, atOnce, buffered = 1 << 20, 1 << 17, 1 << 17
	for text, most := range map[string]int{
		strings.Repeat("x", 100):        atOnce,
		strings.Repeat("x", 100) + "\n": atOnce,
		"{\n" + clustersLine + "\n" + strings.Repeat(`{"name":"`+strings.Repeat("x", 1000)+"\"},\n", 2000): total,
	} {
		source := &endless{text: text}
		_, err := decode(t.Context(), source, limits{total, atOnce})
		if bad, ok := errors.AsType[*sparktune.InputError](err); !ok || bad.Problems[0].Code != codeLimit || source.taken < most || source.taken > most+buffered {
			t.Errorf("%.20q: got %v after %d bytes, want a refusal after %d", text, err, source.taken, most)
		}
	}
}
