package exact_test

import (
	"testing"

	"github.com/sparktune/sparktune/internal/exact"
)

func TestCeilAgreesWithIntegers(t *testing.T) {
	for n := range 2000 {
		for percent := 100; percent <= 200; percent++ {
			if got, want := exact.Ceil(float64(n)*(1+float64(percent-100)/100)), (n*percent+99)/100; got != want {
				t.Fatalf("%d × %d%% rounds up to %d, want %d", n, percent, got, want)
			}
		}
	}
}

func TestFixedRoundsTheShortestDecimal(t *testing.T) {
	for x, want := range map[float64]string{0.125: "0.13", 1.005: "1.01", -1.005: "-1.01", 2: "2.00", 1e-9: "0.00"} {
		if got := exact.Fixed(x, 2); got != want {
			t.Errorf("Fixed(%v) = %s, want %s", x, got, want)
		}
	}
}
