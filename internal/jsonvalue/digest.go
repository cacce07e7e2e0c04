package jsonvalue

import (
	"bytes"
	"crypto/sha256"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Digest is the same for two texts only if they hold the same value, whatever the order of their keys and the
// spelling of their strings and numbers. Digests are stored, so how one is made must not change.
func Digest(text []byte) [sha256.Size]byte {
	spelled, err := appendValue(nil, jsontext.NewDecoder(bytes.NewBuffer(text)))
	if err != nil { // a repeated key or half a surrogate pair, on whose meaning readers differ
		spelled = append([]byte("as written "), text...)
	}
	return sha256.Sum256(spelled)
}

// appendValue spells the decoder's next value.
func appendValue(spelled []byte, decoder *jsontext.Decoder) ([]byte, error) {
	token, err := decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	kind := token.Kind()
	spelled = append(spelled, byte(kind))
	switch kind {
	case '"':
		return appendText(spelled, token.String()), nil
	case '0':
		return appendText(spelled, ParseNumber(token.String()).String()), nil
	case '[':
		return appendItems(spelled, decoder)
	case '{':
		return appendMembers(spelled, decoder)
	}
	return spelled, nil
}

func appendText(spelled []byte, text string) []byte {
	spelled = strconv.AppendInt(spelled, int64(len(text)), 10)
	return append(append(spelled, ':'), text...)
}

func appendItems(spelled []byte, decoder *jsontext.Decoder) (_ []byte, err error) {
	for decoder.PeekKind() != ']' {
		spelled, err = appendValue(spelled, decoder)
		if err != nil {
			return nil, err
		}
	}
	return appendValue(spelled, decoder)
}

// appendMembers leaves only a hash of them, so that no level of nesting copies those within it.
func appendMembers(spelled []byte, decoder *jsontext.Decoder) (_ []byte, err error) {
	start := len(spelled)
	var members [][sha256.Size]byte
	for decoder.PeekKind() != '}' {
		for range 2 { // the name, and its value
			spelled, err = appendValue(spelled, decoder)
			if err != nil {
				return nil, err
			}
		}
		members = append(members, sha256.Sum256(spelled[start:]))
		spelled = spelled[:start]
	}
	slices.SortFunc(members, func(a, b [sha256.Size]byte) int { return bytes.Compare(a[:], b[:]) })
	for _, member := range members {
		spelled = append(spelled, member[:]...)
	}
	sum := sha256.Sum256(spelled[start:])
	return appendValue(append(spelled[:start], sum[:]...), decoder)
}
