package quic_test

import (
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/netsync/quic"
)

func Example() {
	world, replica := group.New(), group.New()
	hero := world.Spawn()
	server := netsync.NewServer(world, netsync.ServerConfig{})

	serverTLS, clientTLS, err := quic.SelfSigned("127.0.0.1")
	if err != nil {
		log.Fatal(err)
	}
	listener, err := quic.Listen(server, "127.0.0.1:0", serverTLS)
	if err != nil {
		log.Fatal(err)
	}
	defer listener.Close()
	defer server.Close()
	client := netsync.NewClient(replica, quic.Dialer(listener.Addr().String(), clientTLS), netsync.ClientConfig{})
	defer client.Close()

	for ; !replica.Alive(hero); time.Sleep(time.Millisecond) {
		if err := errors.Join(server.Update(), client.Update()); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println("the client has", hero)
	// Output: the client has 0v1
}
