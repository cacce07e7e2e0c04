package config

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"strings"

	"github.com/hookgov/hookgov/internal/webhook"
)

const maxPEMBytes = 256 << 10

// tlsMaterial is an endpoint's PEM.
type tlsMaterial struct {
	cert, ca string
	key      webhook.Secret
}

func (m tlsMaterial) check() findings {
	var found findings
	found.add("client_cert", checkCertificates(m.cert))
	switch {
	case m.cert == "" && m.key == "", len(found) > 0:
	case m.cert == "":
		found.add("client_cert", "is missing; a client key needs its certificate")
	case m.key == "":
		found.add("client_key", "is missing; a client certificate needs its key")
	case len(m.key) > maxPEMBytes:
		found.add("client_key", fmt.Sprintf("is larger than the limit of %d KiB; give only the key", maxPEMBytes>>10))
	default:
		if _, err := tls.X509KeyPair([]byte(m.cert), []byte(m.key)); err != nil {
			found.add("client_key", "is not the client certificate's private key; give that key, in PEM and with no passphrase")
		}
	}
	found.add("ca", checkCertificates(m.ca))
	return found
}

func checkCertificates(text string) string {
	switch {
	case text == "":
		return ""
	case len(text) > maxPEMBytes:
		return fmt.Sprintf("is larger than the limit of %d KiB; give only the certificates needed", maxPEMBytes>>10)
	case strings.Contains(text, "PRIVATE KEY"):
		// Certificates are shown to those who may not see secrets.
		return "holds a private key; keep only certificates here, and give a client's key apart"
	}
	parsed := 0
	for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
		if _, err := x509.ParseCertificate(block.Bytes); err == nil && block.Type == "CERTIFICATE" {
			parsed++
		}
	}
	// pem.Decode passes over a damaged block in silence.
	if parsed == 0 || parsed != strings.Count(text, "-----BEGIN") {
		return "is not one or more whole certificates in PEM; give text that begins -----BEGIN CERTIFICATE-----"
	}
	return ""
}
