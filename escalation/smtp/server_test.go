package smtp

import (
	"crypto/tls"
	"net"
	"net/http/httptest"
	"net/textproto"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// server is a mail server that takes everything, but for the replies that it is given.
type server struct {
	// replies are by command, and "." is the end of the message. In one, %s stands for the command's line.
	replies map[string]string
	// logins is what it lists after AUTH, if anything.
	logins string
	// offersTLS and beginsWithTLS both use a certificate that it has signed itself.
	offersTLS, beginsWithTLS bool

	address string
	tls     *tls.Config
	mutex   sync.Mutex
	heard   []string
}

func (s *server) start(t *testing.T) *server {
	certified := httptest.NewTLSServer(nil)
	s.tls = &tls.Config{Certificates: certified.TLS.Certificates}
	certified.Close()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	s.address = listener.Addr().String()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go s.serve(conn)
		}
	}()
	return s
}

func (s *server) serve(conn net.Conn) {
	defer func() { _ = conn.Close() }()
	if s.beginsWithTLS {
		conn = tls.Server(conn, s.tls)
	}
	text := textproto.NewConn(conn)
	_ = text.PrintfLine("220 ready")
	for line, err := text.ReadLine(); err == nil; line, err = text.ReadLine() {
		command, _, _ := strings.Cut(line, " ")
		_ = text.PrintfLine("%s", s.answer(command, line))
		switch command {
		case "STARTTLS":
			text = textproto.NewConn(tls.Server(conn, s.tls))
		case "DATA":
			_, _ = text.ReadDotBytes()
			_ = text.PrintfLine("%s", s.answer(".", "."))
		}
	}
}

func (s *server) answer(command, line string) string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.heard = append(s.heard, line)
	if reply, given := s.replies[command]; given {
		return strings.ReplaceAll(reply, "%s", line)
	}
	switch command {
	case "EHLO":
		return s.extensions()
	case "STARTTLS":
		return "220 go ahead"
	case "AUTH":
		if strings.HasPrefix(line, "AUTH PLAIN ") {
			return "235 welcome"
		}
		return "535 5.7.8 authentication failed"
	case "DATA":
		return "354 go ahead"
	case "QUIT":
		return "221 bye"
	}
	return "250 ok"
}

func (s *server) extensions() string {
	reply := "250-hello\r\n"
	if s.offersTLS {
		reply += "250-STARTTLS\r\n"
	}
	if s.logins != "" {
		reply += "250-AUTH " + s.logins + "\r\n"
	}
	return reply + "250 8BITMIME"
}

func (s *server) transcript() string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return strings.Join(s.heard, "\n")
}
