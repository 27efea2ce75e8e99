package sparktune

import (
	"math/big"
	"strings"

	"github.com/shopspring/decimal"
)

// A Currency is an ISO 4217 code.
type Currency string

// The currencies of the built-in prices.
const (
	USD Currency = "USD"
	EUR Currency = "EUR"
)

// Money is an exact decimal amount, in the currency of the catalog or result that it came from.
// The zero value is zero; an unknown amount is a nil *Money. It is written to JSON as a string of
// plain digits. No method depends on the process-wide settings of package decimal.
type Money struct {
	_      [0]func() // == would compare pointers: use Equal
	amount decimal.Decimal
}

const maxMoneyLength = 40

// NewMoney returns the amount d.
func NewMoney(d decimal.Decimal) Money { return Money{amount: d} }

// ParseMoney reads plain digits with an optional minus sign and decimal point, 40 characters at most.
func ParseMoney(text string) (Money, error) {
	unsigned := strings.TrimPrefix(text, "-")
	whole, fraction, _ := strings.Cut(unsigned, ".")
	digits := whole + fraction
	if len(text) > maxMoneyLength || digits == "" || strings.Trim(digits, "0123456789") != "" {
		return Money{}, &OptionError{Option: "amount", Value: text, Want: "plain digits with an optional point, such as 12.50"}
	}
	coefficient, _ := new(big.Int).SetString(digits, 10)
	if unsigned != text {
		coefficient.Neg(coefficient)
	}
	return NewMoney(decimal.NewFromBigInt(coefficient, -int32(len(fraction)))), nil
}

// Decimal returns the amount.
func (m Money) Decimal() decimal.Decimal { return m.amount }

// Add returns m + n.
func (m Money) Add(n Money) Money { return NewMoney(m.amount.Add(n.amount)) }

// Sub returns m - n.
func (m Money) Sub(n Money) Money { return NewMoney(m.amount.Sub(n.amount)) }

// Times returns m × n.
func (m Money) Times(n int64) Money { return m.Mul(decimal.NewFromInt(n)) }

// Mul returns m × factor, unrounded.
func (m Money) Mul(factor decimal.Decimal) Money { return NewMoney(m.amount.Mul(factor)) }

// DivRound returns m / n, rounded half away from zero to the given decimal places. It panics if n is 0.
func (m Money) DivRound(n int64, places int32) Money {
	return NewMoney(m.amount.DivRound(decimal.NewFromInt(n), places))
}

// Cmp returns -1, 0 or +1 as m is less than, equal to or greater than n.
func (m Money) Cmp(n Money) int { return m.amount.Cmp(n.amount) }

// Equal reports whether m and n are the same amount, however many zeros they were written with.
func (m Money) Equal(n Money) bool { return m.Cmp(n) == 0 }

// Sign returns -1, 0 or +1.
func (m Money) Sign() int { return m.amount.Sign() }

// Float64 returns the nearest float, for scores and charts.
func (m Money) Float64() float64 { return m.amount.InexactFloat64() }

// Fixed spells the amount with exactly the given decimal places, rounding half away from zero.
func (m Money) Fixed(places int32) string { return m.amount.StringFixed(places) }

// String spells the exact amount, without trailing zeros.
func (m Money) String() string {
	if m.amount.Exponent() >= 0 {
		return m.Fixed(0)
	}
	return strings.TrimSuffix(strings.TrimRight(m.Fixed(-m.amount.Exponent()), "0"), ".")
}

// MarshalText implements encoding.TextMarshaler.
func (m Money) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler, by [ParseMoney].
func (m *Money) UnmarshalText(text []byte) error {
	parsed, err := ParseMoney(string(text))
	if err == nil {
		*m = parsed
	}
	return err
}
