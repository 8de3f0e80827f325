//go:build unix

package main

import "syscall"

func init() { stopSignal, continueSignal = syscall.SIGSTOP, syscall.SIGCONT }
