package link

// minFifo spares a new queue its first few reallocations.
const minFifo = 4

// A fifo is a queue whose items are numbered in the order of their arrival and
// lie side by side in memory. Pointers and slices into it last until the next
// push or tidy. The zero value is empty and holds no memory.
type fifo[T comparable] struct {
	items []T
	first uint64 // the number of items[head]
	head  int32
	peak  int32 // the greatest length since the last tidy
}

func (q *fifo[T]) len() int { return len(q.items) - int(q.head) }

// end returns the number that the next item will get.
func (q *fifo[T]) end() uint64 { return q.first + uint64(q.len()) }

func (q *fifo[T]) has(n uint64) bool { return n >= q.first && n < q.end() }

func (q *fifo[T]) front() *T { return &q.items[q.head] }

func (q *fifo[T]) at(n uint64) *T { return &q.items[q.head:][n-q.first] }

func (q *fifo[T]) slice(from uint64, count int) []T {
	return q.items[q.head:][from-q.first:][:count]
}

func (q *fifo[T]) push(items ...T) {
	need := q.len() + len(items)
	switch {
	case len(q.items)+len(items) <= cap(q.items):
	case need <= cap(q.items)/4*3: // sliding frees a quarter, which pays for the copy
		q.moveTo(q.items[:0])
	default:
		q.moveTo(make([]T, 0, max(minFifo, need+need/2)))
	}
	q.items = append(q.items, items...)
	q.peak = max(q.peak, int32(need))
}

// drop removes the oldest count items.
func (q *fifo[T]) drop(count int) {
	q.first += uint64(count)
	q.head += int32(count)
	if q.len() == 0 {
		q.items, q.head = q.items[:0], 0
	}
}

// tidy gives back memory that was not needed since the previous call.
func (q *fifo[T]) tidy() {
	switch peak := int(q.peak); {
	case peak == 0:
		q.items = nil
	case cap(q.items) > max(minFifo, 4*peak):
		q.moveTo(make([]T, 0, 2*peak))
	}
	q.peak = int32(q.len())
}

func (q *fifo[T]) moveTo(empty []T) {
	q.items, q.head = append(empty, q.items[q.head:]...), 0
}
