package snapshot

import (
	"errors"
	"fmt"
	"io"
	"unsafe"

	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/member"
)

// ErrNoHeader means that a file was saved without a [Header].
var ErrNoHeader = errors.New("the file has no header")

// Header puts a copy of a small value of the game's own, such as a slot's name
// and the time played, at the front of the file. It may take up to 1 MiB. Header
// panics as member.Define does, and takes member.Version.
func Header[T any](value T, opts ...member.Option) SaveOption {
	d := headerDefinition[T](opts)
	data, err := d.Codec.AppendShared(nil, unsafe.Pointer(&value))
	return saveOption(func(c *saveConfig) {
		c.header = &savefile.Value{Type: fileType(d), Data: data}
		if err != nil {
			c.err = explainSaving(fmt.Errorf("header: %w", err))
		}
	})
}

// ReadHeader returns the [Header] of a snapshot, and reads no further. The
// options say how an older header loads, as they do for a component.
func ReadHeader[T any](r io.Reader, opts ...member.Option) (T, error) {
	var value, zero T
	d := headerDefinition[T](opts)
	saved, err := savefile.ReadHeader(r)
	if err != nil {
		return zero, public(err)
	}
	if saved == nil {
		return zero, public(ErrNoHeader)
	}
	u, err := d.Codec.Upgrade(saved.Shape, saved.Version, &d.Evolution)
	if err == nil {
		err = u.Decode(saved.Data, unsafe.Pointer(&value), codec.DefaultDepth)
	}
	if err != nil {
		return zero, public(explainLoading(fmt.Errorf("header: %w", err)))
	}
	return value, nil
}

// ReadHeaderFile is [ReadHeader] from a path.
func ReadHeaderFile[T any](path string, opts ...member.Option) (value T, err error) {
	err = withFile(path, func(r io.Reader) (err error) {
		value, err = ReadHeader[T](r, opts...)
		return err
	})
	return value, err
}

func headerDefinition[T any](opts []member.Option) *store.Definition {
	d := store.Open(member.DefineResource[T](savefile.HeaderName, opts...))
	if d.Transient {
		panic("snapshot: a header is saved, so it cannot be member.Transient; remove the option")
	}
	return d
}
