package resource

import (
	"cmp"
	"math"
	"slices"
)

// A Calculator compares vectors as YARN's DefaultResourceCalculator does, by memory alone,
// or as its DominantResourceCalculator does, by their largest shares of Total.
// Shares are float32 because YARN's are.
type Calculator struct {
	Dominant bool
	Total    Vector
}

// Compare returns a negative number when a is less than b, and a positive one when it is more.
func (c Calculator) Compare(a, b Vector) int {
	switch {
	case !c.Dominant:
		return cmp.Compare(a[Memory], b[Memory])
	case !c.Total.Zero():
		sharesA, sharesB := c.shares(a), c.shares(b)
		slices.Sort(sharesA[:])
		slices.Sort(sharesB[:])
		for i := MaxKinds - 1; i >= 0; i-- {
			if sharesA[i] != sharesB[i] {
				return cmp.Compare(sharesA[i], sharesB[i])
			}
		}
	case a != b && a.Within(b):
		return -1
	case a != b && b.Within(a):
		return 1
	}
	return 0
}

// Min returns the lesser operand whole, and a on a tie.
func (c Calculator) Min(a, b Vector) Vector {
	if c.Compare(a, b) <= 0 {
		return a
	}
	return b
}

// Max returns the greater operand whole, and a on a tie.
func (c Calculator) Max(a, b Vector) Vector {
	if c.Compare(a, b) >= 0 {
		return a
	}
	return b
}

// Fits reports whether a is at most b in every resource that counts.
func (c Calculator) Fits(a, b Vector) bool {
	if c.Dominant {
		return a.Within(b)
	}
	return a[Memory] <= b[Memory]
}

// Count returns how many of size fit in room.
func (c Calculator) Count(size, room Vector) int {
	count := int64(math.MaxInt32)
	for i := range size {
		if size[i] > 0 && (c.Dominant || i == Memory) {
			count = min(count, max(room[i], 0)/size[i])
		}
	}
	return int(count)
}

// Ratio returns a / b, or 0 when b is nothing.
func (c Calculator) Ratio(a, b Vector) float32 {
	above, below := float32(a[Memory]), float32(b[Memory])
	if c.Dominant {
		sharesA, sharesB := c.shares(a), c.shares(b)
		above, below = slices.Max(sharesA[:]), slices.Max(sharesB[:])
	}
	if below == 0 {
		return 0
	}
	return above / below
}

// ScaleUp multiplies v and rounds up to a multiple of step. The two calculators round the product differently.
func (c Calculator) ScaleUp(v Vector, by float32, step Vector) Vector {
	for i := range v {
		if product := float64(float64(v[i]) * float64(by)); c.Dominant {
			v[i] = Truncate(math.Ceil(float64(float32(product))))
		} else {
			v[i] = Truncate(product + 0.5)
		}
	}
	return v.Up(step)
}

func (c Calculator) shares(v Vector) (shares [MaxKinds]float32) {
	for i, total := range c.Total {
		if total != 0 {
			shares[i] = float32(v[i]) / float32(total)
		}
	}
	return shares
}
