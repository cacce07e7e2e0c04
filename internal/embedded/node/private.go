package node

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"time"

	"go.temporal.io/server/common/rpc/encryption"
)

// PrivateTLS returns settings that serve both ends of a connection, under a key that exists only in
// this process. A server that has them answers no other program on the machine, at any of its ports.
func PrivateTLS() (*tls.Config, error) {
	const name = "temporal.invalid"
	public, private, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		DNSNames: []string{name},
		// Whatever the clock does, it stays valid.
		NotBefore: time.Unix(0, 0), NotAfter: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC),
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	encoded, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		return nil, err
	}
	certificate, err := x509.ParseCertificate(encoded)
	if err != nil {
		return nil, err
	}
	itself := x509.NewCertPool()
	itself.AddCert(certificate)
	return &tls.Config{
		Certificates: []tls.Certificate{{Certificate: [][]byte{encoded}, PrivateKey: private}},
		ServerName:   name, RootCAs: itself, ClientCAs: itself, ClientAuth: tls.RequireAndVerifyClientCert,
		MinVersion: tls.VersionTLS13, DynamicRecordSizingDisabled: true,
	}, nil
}

// sameTLS gives every service the same settings.
type sameTLS struct{ config *tls.Config }

func (s sameTLS) GetInternodeServerConfig() (*tls.Config, error)           { return s.config, nil }
func (s sameTLS) GetInternodeClientConfig() (*tls.Config, error)           { return s.config, nil }
func (s sameTLS) GetFrontendServerConfig() (*tls.Config, error)            { return s.config, nil }
func (s sameTLS) GetFrontendClientConfig() (*tls.Config, error)            { return s.config, nil }
func (s sameTLS) GetRemoteClusterClientConfig(string) (*tls.Config, error) { return s.config, nil }

func (sameTLS) GetExpiringCerts(time.Duration) (expiring, expired encryption.CertExpirationMap, err error) {
	return nil, nil, nil
}
