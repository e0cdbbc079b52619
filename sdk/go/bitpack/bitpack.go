// Package bitpack writes and reads values in as few bits as their ranges need.
//
// A [Reader] must make the same calls as the [Writer] did, with the same ranges:
// the data holds no types. Both keep their first error and then do nothing, so
// check once, at the end. No data makes either panic. Neither allocates, but for
// the string that [Reader.ReadString] returns.
//
// # Format
//
// Bits fill each byte from its lowest, and a value's lowest bit comes first, on
// every machine. Nothing is aligned, and the last byte is padded with zeros.
package bitpack

import (
	"errors"
	"math"
)

// Why writing or reading fails.
var (
	ErrShort    = errors.New("bitpack: the buffer is too short")
	ErrRange    = errors.New("bitpack: a value or a length is outside its range")
	ErrArgument = errors.New("bitpack: a width, range or step is impossible")
	ErrTrailing = errors.New("bitpack: data follows the last value")
)

// maxSteps keeps a float's steps far wider than the rounding of a float64, so
// that a value that has been read is written as the same step again.
const maxSteps = 1 << 40

// Quantize returns what a reader gets for a value that is written with
// [Writer.WriteFloat], or NaN where that fails.
func Quantize(v, lo, hi, step float64) float64 {
	if _, ok := lastStep(lo, hi, step); !ok || math.IsNaN(v) {
		return math.NaN()
	}
	return fromStep(toStep(v, lo, hi, step), lo, hi, step)
}

func lastStep(lo, hi, step float64) (n uint64, ok bool) {
	ok = lo <= hi && step > 0 && step <= math.MaxFloat64 &&
		max(-lo, hi)/step <= maxSteps && hi-lo <= math.MaxFloat64
	return toStep(hi, lo, hi, step), ok
}

func toStep(v, lo, hi, step float64) uint64 {
	return uint64(math.Round((min(max(v, lo), hi) - lo) / step))
}

func fromStep(n uint64, lo, hi, step float64) float64 {
	// The conversion forbids a fused multiply-add, which only some machines have.
	return min(lo+float64(float64(n)*step), hi)
}
