package main

import (
	"context"
	"net"
	"net/http"
	"sync"
	"testing"
	"time"
)

// pipes is a listener in memory, since virtual time stands still while a goroutine waits for a socket.
type pipes struct {
	conns  chan net.Conn
	closed chan struct{}
}

func (p pipes) Accept() (net.Conn, error) {
	select {
	case conn := <-p.conns:
		return conn, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

func (p pipes) Close() error { close(p.closed); return nil }
func (pipes) Addr() net.Addr { return &net.TCPAddr{} }

func (p pipes) dial(context.Context, string, string) (net.Conn, error) {
	client, server := net.Pipe()
	p.conns <- server
	return client, nil
}

// serve returns an api whose requests reach handler through a real HTTP server.
func serve(t *testing.T, handler http.Handler) api {
	t.Helper()
	listener := pipes{make(chan net.Conn), make(chan struct{})}
	server, transport := &http.Server{Handler: handler}, &http.Transport{DialContext: listener.dial}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() {
		transport.CloseIdleConnections()
		server.Close()
	})
	return api{&http.Client{Transport: transport}, "http://127.0.0.1/messages"}
}

const allowed = 50

// limited accepts 50 requests in any one second and answers 429 to the rest. It takes latency over each that it accepts.
type limited struct {
	latency    time.Duration
	retryAfter string
	// moody also refuses every fifth request, so that a record is refused while later ones are accepted.
	moody bool

	mu      sync.Mutex
	times   []time.Time
	keys    map[string]int
	refused int
}

func (l *limited) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !l.admit(r.Header.Get("Idempotency-Key")) {
		w.Header().Set("Retry-After", l.retryAfter)
		w.WriteHeader(http.StatusTooManyRequests)
		return
	}
	time.Sleep(l.latency)
}

func (l *limited) admit(key string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if n := len(l.times); n >= allowed && time.Since(l.times[n-allowed]) < time.Second || l.moody && (n+l.refused)%5 == 0 {
		l.refused++
		return false
	}
	l.times = append(l.times, time.Now())
	l.keys[key]++
	return true
}
