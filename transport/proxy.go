package transport

import (
	"bufio"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
)

// maxProxyAnswer holds a refusal's headers, with every challenge that it may list.
const maxProxyAnswer = 64 << 10

// A route is the way to one WebSocket server. It takes the proxies that net/http
// does, so that a WebSocket gets through wherever a request to the API has.
// gorilla knows neither https:// nor socks5h:// proxies, and panics on a refusal
// that has no reason phrase.
type route struct {
	proxyFor func(*http.Request) (*url.URL, error)
	tls      *tls.Config
	proxy    *url.URL // nil unless the way is an HTTP proxy's tunnel
}

// choose is a websocket.Dialer's Proxy. It leaves only SOCKS to gorilla.
func (r *route) choose(request *http.Request) (*url.URL, error) {
	proxy, err := r.proxyFor(request)
	switch {
	case err != nil || proxy == nil:
		return nil, err
	case proxy.Scheme == "socks5" || proxy.Scheme == "socks5h":
		return &url.URL{Scheme: "socks5", User: proxy.User, Host: proxyAddress(proxy)}, nil
	}
	r.proxy = proxy
	return nil, nil
}

// firstHop returns what to dial in order to reach address.
func (r *route) firstHop(address string) string {
	if r.proxy == nil {
		return address
	}
	return proxyAddress(r.proxy)
}

func proxyAddress(proxy *url.URL) string {
	port := proxy.Port()
	if port == "" {
		port = map[string]string{"http": "80", "https": "443", "socks5": "1080", "socks5h": "1080"}[proxy.Scheme]
	}
	return net.JoinHostPort(proxy.Hostname(), port)
}

// extend makes a connection to the first hop into one to address, or closes it.
func (r *route) extend(tcp net.Conn, address string) (net.Conn, error) {
	if r.proxy == nil {
		return tcp, nil
	}
	conn := tcp
	if r.proxy.Scheme == "https" {
		config := new(tls.Config)
		if r.tls != nil {
			config = r.tls.Clone()
		}
		config.ServerName = r.proxy.Hostname()
		conn = tls.Client(tcp, config)
	}
	if err := connect(conn, r.proxy.User, address); err != nil {
		_ = tcp.Close()
		return nil, fmt.Errorf("the proxy at %s: %w", r.proxy.Host, err)
	}
	return conn, nil
}

// connect asks a proxy for a tunnel. Its buffer takes nothing of the server's,
// since that never speaks first.
func connect(conn net.Conn, user *url.Userinfo, address string) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	answer, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, maxProxyAnswer)), request) //nolint:bodyclose // The body is the tunnel.
	if err == nil && answer.StatusCode != http.StatusOK {
		err = fmt.Errorf("it answered %s", answer.Status)
	}
	return err
}
