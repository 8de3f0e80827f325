//go:build !unix && !windows

package atomicfile

import (
	"io/fs"
	"os"
)

func keepOwner(*os.File, fs.FileInfo) {}

func inUse(error) bool { return false }
