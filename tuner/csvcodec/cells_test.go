package csvcodec_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/sparktune/sparktune/tuner/csvcodec"
)

func TestParseTime(t *testing.T) {
	for want, spellings := range map[string][]string{
		"2026-03-02T04:05:06Z": {
			"2026-03-02T04:05:06Z", "2026-03-02 04:05:06 UTC", "2026-03-02 04:05:06", "2026-03-02 04:05:06.000000 UTC",
			"2026-03-02 04:05:06+00", "2026-03-02T09:35:06+0530", "2026-03-01T23:05:06-05:00", "2026/3/2 4:05:06", "2026-03-02t04:05:06z",
			"1772424306", "1.772424306E9", "1772424306000", "1772424306000000",
		},
		"2026-03-02T04:05:06.780Z":       {"2026-03-02 04:05:06.78 UTC", "2026-03-02T04:05:06,78Z", "1772424306.78"},
		"2026-03-02T04:05:06.123456Z":    {"2026-03-02 04:05:06.123456 UTC", "1.772424306123456E9"},
		"2026-03-02T04:05:06.123456789Z": {"2026-03-02T04:05:06.123456789999Z"},
		"2024-02-29T04:05:00Z":           {"2024-02-29 04:05"},
	} {
		for _, text := range spellings {
			if got, err := csvcodec.ParseTime(text); err != nil || csvcodec.FormatTime(got) != want {
				t.Errorf("%s: got %v, %v, want %s", text, got, err, want)
			}
		}
	}
	for text, want := range map[string]string{
		"02/03/2026 04:05": "which is the day", "2.3.2026 04:05": "which is the day", "2026-03-02": "no time of day",
		"2026-02-29 04:05:06": "that exists", "2026-13-01 04:05:06": "that exists", "2026-03-02 24:00:00": "that exists",
		"2026-03-02 04:05:06 PST": "not a timestamp", "2026-03-02 04:05:06 PM": "not a timestamp", "2026-03-02 04:05:06+25": "not a timestamp",
		"46083.17": "not a timestamp", "20260302040506": "not a timestamp", "1.77E+09": "rounded", "0001-01-01 00:00:00": "outside the years", "": "not a timestamp",
	} {
		if got, err := csvcodec.ParseTime(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, %v, want %s", text, got, err, want)
		}
	}
}

func TestParseTimeAgreesWithPackageTime(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		zone := time.FixedZone("", (random.IntN(97)-48)*900)
		want := time.Unix(1e6+random.Int64N(7e9), random.Int64N(1e9)).In(zone)
		for _, text := range []string{want.Format(time.RFC3339Nano), want.UTC().Format("2006-01-02 15:04:05.999999999 MST"), csvcodec.FormatTime(want)} {
			if got, err := csvcodec.ParseTime(text); err != nil || !got.Equal(want) {
				t.Fatalf("%s: got %v, %v", text, got, err)
			}
		}
	}
}

func TestMoneyAndBool(t *testing.T) {
	type priceRow struct {
		Price string `csv:"price"`
		Spot  string `csv:"spot"`
	}
	var got []string
	text := "price;spot\n0,0336;TRUE\n3.36E-02;no\n+12;\n1e999999999;1\n-1;0\n1;maybe\n"
	report, _ := csvcodec.Read(t.Context(), strings.NewReader(text), csvcodec.Options{Name: "f"}, func(row *csvcodec.Row, cells *priceRow) {
		price, _ := row.Money(&cells.Price)
		if spot, given := row.Bool(&cells.Spot); row.OK() {
			got = append(got, fmt.Sprint(price, spot, given))
		}
	})
	want := `[0.0336 true true 0.0336 false true 12 false false] [f:5: column price: "1e999999999" has too many digits for an amount` +
		` f:6: column price: "-1" is negative f:7: column spot: "maybe" is not true or false]`
	if got := fmt.Sprint(got, report.Problems); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
