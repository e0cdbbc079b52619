// Command chat is a chat room in a terminal. Run it without a code to host, and
// with the host's code to join.
package main

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strings"
	"time"
	"unicode"

	"github.com/roomrelay/roomrelay/sdk/go/netcode"
)

func main() {
	url := flag.String("url", "http://127.0.0.1:8080", "the relay")
	name := flag.String("name", fmt.Sprint("player-", os.Getpid()), "your name")
	token := flag.String("token", "", `for token mode: one for the app "chat", which gives your name`)
	flag.Parse()
	log.SetFlags(0)
	flags := "--url " + *url
	if *token != "" {
		*name, flags = "", flags+" --token THEIR_TOKEN"
	}
	if strings.Contains(strings.Join(flag.Args(), " "), " --") {
		log.Fatal("chat: flags go before the code")
	}
	peer, err := start(netcode.Config{URL: *url, App: "chat", PID: netcode.PID(*name), Token: *token}, strings.Join(flag.Args(), ""))
	if err != nil {
		log.Fatal("chat: ", err)
	}
	defer peer.Shutdown()
	if peer.LocalClientID() == netcode.ServerClientID {
		fmt.Printf("Hosting room %s. Others join with:\n  go run ./examples/chat %s %[1]s\n", peer.Room().Code, flags)
	}
	go sendLines(peer)
	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	for event, err := peer.NextEvent(interrupted); err == nil; event, err = peer.NextEvent(interrupted) {
		show(peer, event)
	}
}

func start(config netcode.Config, code string) (*netcode.Peer, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	if code == "" {
		return netcode.StartHost(ctx, config, netcode.RoomOptions{})
	}
	return netcode.StartClient(ctx, config, code, netcode.JoinOptions{})
}

// sendLines sends what the player types, and leaves at the end of the input.
func sendLines(peer *netcode.Peer) {
	name, _ := peer.PIDOf(peer.LocalClientID())
	lines := bufio.NewScanner(os.Stdin)
	for lines.Scan() {
		if peer.LocalClientID() == netcode.ServerClientID {
			report(peer.Broadcast([]byte(string(name)+": "+lines.Text()), netcode.ReliableSequenced))
		} else {
			report(peer.Send(netcode.ServerClientID, lines.Bytes(), netcode.ReliableSequenced))
		}
	}
	report(lines.Err())
	report(peer.DisconnectLocalClient())
}

func show(peer *netcode.Peer, event netcode.Event) {
	line := string(event.Payload)
	switch event.Type {
	case netcode.Connect:
		line = fmt.Sprintf("* %s is here", event.PID)
	case netcode.Disconnect:
		line = fmt.Sprintf("* %s is gone (%v)", event.PID, event.Reason)
	case netcode.Closed:
		line = fmt.Sprintf("* you are out of the room (%v)", event.Reason)
	case netcode.Data:
		// Clients reach only the host, which signs each line and passes it on.
		if peer.LocalClientID() == netcode.ServerClientID {
			line = fmt.Sprintf("%s: %s", event.PID, line)
			report(peer.Broadcast([]byte(line), netcode.ReliableSequenced, event.ClientID))
		}
	default:
		return
	}
	// Other players' text must not drive this terminal.
	fmt.Println(strings.Join(strings.FieldsFunc(line, unicode.IsControl), " "))
}

func report(err error) {
	if err != nil {
		log.Print("chat: ", err)
	}
}
