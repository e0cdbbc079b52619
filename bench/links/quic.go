package main

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"io"
	"time"

	"github.com/quic-go/quic-go"
)

func quicGo() contestant {
	return contestant{name: "quic-go", setsGoal: true, arrangements: []arrangement{{"one stream", connectQUIC}}}
}

func connectQUIC(p *path) (io.Writer, io.Reader, error) {
	const ample = 2 * transferSize
	config := &quic.Config{
		InitialStreamReceiveWindow: ample, MaxStreamReceiveWindow: ample,
		InitialConnectionReceiveWindow: ample, MaxConnectionReceiveWindow: ample,
		InitialPacketSize: peersDatagram, DisablePathMTUDiscovery: true,
	}
	serverTLS, clientTLS, err := selfSigned()
	if err != nil {
		return nil, nil, err
	}
	nearSocket, farSocket, err := p.sockets()
	if err != nil {
		return nil, nil, err
	}
	near, far := &quic.Transport{Conn: nearSocket}, &quic.Transport{Conn: farSocket}
	p.atEnd(func() {
		near.Close()
		far.Close()
	})
	listener, err := far.Listen(serverTLS, config)
	if err != nil {
		return nil, nil, err
	}
	client, err := near.Dial(p.ctx, listener.Addr(), clientTLS, config)
	if err != nil {
		return nil, nil, err
	}
	server, err := listener.Accept(p.ctx)
	if err != nil {
		return nil, nil, err
	}

	// The other side learns of a stream from its first byte.
	from, err := client.OpenUniStream()
	if err != nil {
		return nil, nil, err
	}
	_, err = from.Write([]byte{0})
	if err != nil {
		return nil, nil, err
	}
	to, err := server.AcceptUniStream(p.ctx)
	if err != nil {
		return nil, nil, err
	}
	_, err = io.CopyN(io.Discard, to, 1)
	if err != nil {
		return nil, nil, err
	}
	return from, to, nil
}

func selfSigned() (server, client *tls.Config, err error) {
	const name = "links"
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, nil, err
	}
	template := &x509.Certificate{DNSNames: []string{name}, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		return nil, nil, err
	}
	certificate, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, nil, err
	}
	roots := x509.NewCertPool()
	roots.AddCert(certificate)
	server = &tls.Config{NextProtos: []string{name}, Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private}}}
	return server, &tls.Config{NextProtos: []string{name}, ServerName: name, RootCAs: roots}, nil
}
