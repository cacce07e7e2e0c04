package apiserver

import (
	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/signing"
)

func schemeMessage(s signing.Scheme) *v1.SignatureScheme {
	return &v1.SignatureScheme{
		Name: s.Name, Signs: s.Signs, Hash: string(s.Hash), Encoding: string(s.Encoding), Key: string(s.Key),
		Prefix: s.Prefix, Separator: s.Separator, Rotation: string(s.Rotation), Until: stamp(s.Until),
		Headers: convertAll(s.Headers, func(h signing.Header) *v1.SignatureHeader { return &v1.SignatureHeader{Name: h.Name, Text: h.Text} }),
	}
}
