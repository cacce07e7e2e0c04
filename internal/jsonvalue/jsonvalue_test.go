package jsonvalue

import (
	"cmp"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNumbersAreOrderedExactly(t *testing.T) {
	ascending := [][]string{
		{"-1e999999"}, {"-10000000000000000002"}, {"-10000000000000000001"}, {"-1.5", "-15e-1"}, {"0", "-0", "0.00", "0e99"}, {"1e-400"},
		{"0.05", "5E-2"}, {"0.1"}, {"0.10000000000000001"}, {"1", "1.0", "0.01e+2"}, {"9"}, {"10", "1e1"}, {"10000000000000000001"}, {"1e99999999999999999999"},
	}
	for i, these := range ascending {
		for j, those := range ascending {
			for _, a := range these {
				for _, b := range those {
					assert.Equal(t, cmp.Compare(i, j), ParseNumber(a).Compare(ParseNumber(b)), "%s, %s", a, b)
					assert.Equal(t, i == j, ParseNumber(a).String() == ParseNumber(b).String(), "%s, %s", a, b)
				}
			}
		}
	}
}

func TestDigestsAreAlikeOnlyForOneValue(t *testing.T) {
	values := [][]string{
		{`{"a":1,"b":[{"c":"é/","d":null}]}`, `{"b":[{"d":null,"c":"\u00e9\/"}],"\u0061":1.0}`},
		{`{"a":1,"b":2}`}, {`{"a":2,"b":1}`}, {`{"a":{"b":2}}`}, {`{"a":{},"b":2}`},
		{`{"a":1,"a":2}`}, {`{"a":2,"a":1}`}, {`"\ud800"`}, {`"\ud801"`},
		{`[1,2]`}, {`[2,1]`}, {`[[1],2]`}, {`[[1,2]]`}, {`["ab"]`}, {`["a","b"]`}, {`[]`}, {`{}`}, {`""`},
		{`10000000000000000001`}, {`10000000000000000002`}, {`1`, `10e-1`}, {`"1"`}, {`true`}, {`false`}, {`null`},
	}
	seen := map[[32]byte]string{}
	for _, spellings := range values {
		digest := Digest([]byte(spellings[0]))
		assert.Empty(t, seen[digest], spellings[0])
		seen[digest] = spellings[0]
		for _, other := range spellings[1:] {
			assert.Equal(t, digest, Digest([]byte(other)), other)
		}
	}
	assert.Equal(t, "00498b8a0693fb414b04dda76299d5517490eac678d9af7fa078fed587b07607", fmt.Sprintf("%x", Digest([]byte(values[0][0]))), "digests are stored")
}
