// Command hub is a WebSocket relay as it is usually written with gorilla: a reader,
// a writer and a channel for each connection. It is a yardstick, and checks nothing.
//
// A peer connects to /ROOM/SEAT. The first byte of a message names its recipient's
// seat on the way in, and its sender's on the way out.
package main

import (
	"log"
	"net/http"
	"os"
	"strconv"
	"sync"

	"github.com/gorilla/websocket"
)

// queueLength is that of gorilla's chat example.
const queueLength = 256

type place struct {
	room string
	seat byte
}

type hub struct {
	upgrader websocket.Upgrader
	mu       sync.RWMutex
	queues   map[place]chan []byte
}

func main() {
	h := &hub{
		upgrader: websocket.Upgrader{ReadBufferSize: 1024, WriteBufferSize: 1024},
		queues:   map[place]chan []byte{},
	}
	http.HandleFunc("/{room}/{seat}", h.accept)
	log.Fatal(http.ListenAndServe(os.Args[1], nil))
}

func (h *hub) accept(w http.ResponseWriter, r *http.Request) {
	seat, _ := strconv.Atoi(r.PathValue("seat"))
	self, queue := place{r.PathValue("room"), byte(seat)}, make(chan []byte, queueLength)
	h.mu.Lock()
	h.queues[self] = queue
	h.mu.Unlock()
	if conn, err := h.upgrader.Upgrade(w, r, nil); err == nil {
		go h.read(conn, self)
		go write(conn, queue)
	}
}

func (h *hub) read(conn *websocket.Conn, self place) {
	defer conn.Close()
	for {
		_, message, err := conn.ReadMessage()
		if err != nil || len(message) == 0 {
			return
		}
		h.mu.RLock()
		queue := h.queues[place{self.room, message[0]}]
		h.mu.RUnlock()
		message[0] = self.seat
		select {
		case queue <- message:
		default:
		}
	}
}

func write(conn *websocket.Conn, queue <-chan []byte) {
	for message := range queue {
		if conn.WriteMessage(websocket.BinaryMessage, message) != nil {
			return
		}
	}
}
