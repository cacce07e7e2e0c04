// Package interop runs other people's libraries against the binary. It needs Node, and `npm ci` in this folder.
package interop
