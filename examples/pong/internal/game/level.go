package game

import (
	"bytes"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"math"

	"github.com/roomrelay/roomrelay/examples/pong/internal/geom"
)

const (
	// MaxHits is what the hardest brick takes.
	MaxHits = 3
	// maxBricks bounds a level, and so the work of a frame.
	maxBricks = 64
)

//go:embed levels/*.json
var levelFiles embed.FS

// level is read by the host alone. Clients get its bricks as objects.
type level struct {
	number int
	name   string
	bricks []Brick
}

// plan is a brick in a level's file. Each is built twice, the second time turned
// half round the court's middle, so that no level favours a side.
type plan struct {
	// At is measured from the court's middle, and Turn in degrees.
	At, Radii   [2]float64
	Turn        float64
	Sides, Hits int
	Prize       string
}

var prizes = map[string]Prize{"": NoPrize, "split": Split, "grow": Grow}

// loadLevel counts the files round and round, in the order of their names.
func loadLevel(number int) (l level, err error) {
	paths, err := fs.Glob(levelFiles, "levels/*")
	if err != nil {
		return l, err
	}
	number %= len(paths)
	text, err := levelFiles.ReadFile(paths[number])
	if err == nil {
		l, err = parseLevel(text)
	}
	if err != nil {
		return l, fmt.Errorf("load %s: %w", paths[number], err)
	}
	l.number = number
	return l, nil
}

func parseLevel(text []byte) (l level, err error) {
	var file struct {
		Name   string
		Bricks []plan
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&file); err != nil {
		return l, err
	}
	if 2*len(file.Bricks) > maxBricks {
		return l, fmt.Errorf("a file has %d bricks at most", maxBricks/2)
	}
	l.name = file.Name
	for i, p := range file.Bricks {
		prize, known := prizes[p.Prize]
		if !known || p.Sides < 3 || p.Sides > geom.MaxCorners || p.Hits < 1 || p.Hits > MaxHits {
			return l, fmt.Errorf("brick %d needs 3 to %d sides, 1 to %d hits, and split, grow or no prize", i+1, geom.MaxCorners, MaxHits)
		}
		for _, half := range [...]float64{0, math.Pi} {
			centre := geom.Vec{X: p.At[0], Y: p.At[1]}.Turn(half).Add(geom.Vec{X: Width / 2, Y: Height / 2})
			shape := geom.Regular(centre, geom.Vec{X: p.Radii[0], Y: p.Radii[1]}, p.Sides, half+p.Turn*math.Pi/180)
			l.bricks = append(l.bricks, Brick{Shape: shape, Hits: p.Hits, Prize: prize})
		}
	}
	return l, nil
}
