package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// A new file gets the access rules of its folder.
func keepOwner(*os.File, fs.FileInfo) {}

// inUse recognises the errors of a rename while a reader, such as a virus scanner,
// has either file open.
func inUse(err error) bool {
	const errorSharingViolation = syscall.Errno(32)
	return errors.Is(err, syscall.ERROR_ACCESS_DENIED) || errors.Is(err, errorSharingViolation)
}
