package filter

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
)

// This file is a payload as a transform sees it. Each part is decoded when it is first read, and keeps its text, so that
// what passes through comes out as it went in.

// part is a value within a payload.
type part struct {
	text  []byte
	value ref.Val
}

// object is one that knows its members' order, and its text if it came from the payload.
type object struct {
	traits.Mapper
	order []string
	text  []byte
}

// array is a list from the payload.
type array struct {
	traits.Lister
	text []byte
}

// decoding adapts parts, and has the meter pay for that.
type decoding struct{ *meter }

// NativeToValue implements types.Adapter.
func (d decoding) NativeToValue(native any) ref.Val {
	p, isPart := native.(*part)
	if !isPart {
		return types.DefaultTypeAdapter.NativeToValue(native)
	}
	if p.value == nil {
		d.pay(len(p.text) / bytesPerStep)
		p.value = d.decode(p.text)
	}
	return p.value
}

// decode takes JSON that Normalize has checked and made compact.
func (d decoding) decode(text []byte) ref.Val {
	switch text[0] {
	case '{':
		members := map[string]any{}
		for pair := range slices.Chunk(partsOf(text), 2) {
			members[unquote(pair[0].text)] = pair[1]
		}
		return object{Mapper: types.NewStringInterfaceMap(d, members), text: text}
	case '[':
		return array{types.NewDynamicList(d, partsOf(text)), text}
	case '"':
		return types.String(unquote(text))
	case 't', 'f':
		return types.Bool(text[0] == 't')
	case 'n':
		return types.NullValue
	}
	return numberAsWritten(string(text))
}

// partsOf lists an array's items, or an object's names and values by turns.
func partsOf(text []byte) (parts []*part) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	_, _ = decoder.ReadToken() // the bracket
	for {
		value, err := decoder.ReadValue()
		if err != nil { // at the closing one
			return parts
		}
		end := int(decoder.InputOffset())
		parts = append(parts, &part{text: text[end-len(value) : end]})
	}
}

func unquote(quoted []byte) string {
	text, _ := jsontext.AppendUnquote(nil, quoted) // which makes half a surrogate pair U+FFFD, and says so
	return string(text)
}

func numberAsWritten(text string) ref.Val {
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil && text != "-0" {
		return types.Int(whole)
	}
	double, _ := json.Number(text).Float64() // out of range, it is infinite
	return newSpelled(types.Double(double), text)
}

// keysOf lists a map's in an order that never changes: that in which they were written, and then by their text.
func keysOf(m traits.Mapper) (keys []ref.Val) {
	byText := map[string]ref.Val{}
	for each := m.Iterator(); each.HasNext() == types.True; {
		key := each.Next()
		text, _ := key.ConvertToType(types.StringType).(types.String)
		byText[key.Type().TypeName()+" "+string(text)] = key
	}
	if known, ordered := m.(object); ordered {
		for _, name := range known.order {
			if key, present := byText["string "+name]; present {
				keys = append(keys, key)
				delete(byText, "string "+name)
			}
		}
	}
	for _, text := range slices.Sorted(maps.Keys(byText)) {
		keys = append(keys, byText[text])
	}
	return keys
}
