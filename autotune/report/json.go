package report

import (
	"bytes"
	"encoding/json"
	"math"
	"strconv"
	"strings"

	"github.com/sparktune/sparktune/internal/exact"
)

// appendFigure spells a whole number as an integer, and any other with four decimals, as the Scala tuner does.
func appendFigure(text []byte, x float64) []byte {
	const places = 4
	if x == math.Trunc(x) {
		return strconv.AppendFloat(text, x+0, 'f', 0, 64) // adding 0 takes the sign off a zero
	}
	start := len(text)
	text = strconv.AppendFloat(text, x, 'f', -1, 64)
	switch decimals := len(text) - bytes.LastIndexByte(text, '.') - 1; {
	case decimals <= places:
		return append(text, "0000"[decimals:]...)
	case decimals == places+1 || math.Abs(x) < 1e-4:
		// Only a tie in the shortest form, or a value that rounds to zero, needs decimal arithmetic.
		return append(text[:start], exact.Fixed(x, places)...)
	}
	return strconv.AppendFloat(text[:start], x, 'f', places, 64)
}

func figure(x float64) string { return string(appendFigure(nil, x)) }

// A tree writes indented JSON straight into memory. The analysis of a large fleet has a million values,
// on which an encoder's reflection and second pass would take most of a run.
type tree struct {
	text   []byte
	indent string
}

// member starts the next value of an object, or of a list if the key is empty. The key needs no escaping.
func (t *tree) member(key string) {
	if n := len(t.text); n > 0 {
		if last := t.text[n-1]; last != '{' && last != '[' {
			t.text = append(t.text, ',')
		}
		t.text = append(append(t.text, '\n'), t.indent...)
	}
	if key != "" {
		t.text = append(append(append(t.text, '"'), key...), `": `...)
	}
}

func (t *tree) nest(key, brackets string, fill func()) {
	const deepest = "                "
	t.member(key)
	outer := t.indent
	t.text, t.indent = append(t.text, brackets[0]), deepest[:len(outer)+2]
	start := len(t.text)
	if fill(); len(t.text) == start {
		t.member("")
	}
	t.indent = outer
	t.text = append(append(append(t.text, '\n'), outer...), brackets[1])
}

func (t *tree) object(key string, fill func()) { t.nest(key, "{}", fill) }
func (t *tree) list(key string, fill func())   { t.nest(key, "[]", fill) }

func (t *tree) word(key, value string) {
	t.member(key)
	t.text = append(append(append(t.text, '"'), escaped(value)...), '"')
}

func (t *tree) number(key string, value float64) {
	t.member(key)
	t.text = appendFigure(t.text, value)
}

func (t *tree) count(key string, value int) { t.number(key, float64(value)) }

func (t *tree) flag(key string, value bool) {
	t.member(key)
	t.text = strconv.AppendBool(t.text, value)
}

// escaped returns text as it stands between the quotes of a JSON string.
func escaped(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		return text
	}
	quoted := compact(text)
	return quoted[1 : len(quoted)-1]
}

// compact encodes a value that cannot fail to encode, on one line.
func compact[T any](value T) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return strings.TrimSuffix(text.String(), "\n")
}
