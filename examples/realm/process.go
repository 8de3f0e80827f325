//go:build !js

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync/atomic"
)

// process is one part of the realm, as a child that runs this same program.
type process struct {
	name  string // for people
	args  []string
	hear  func(news)
	crash func(error) // is told of an end that nobody asked for

	command *exec.Cmd
	ending  atomic.Bool
	ended   chan error
}

func (p *process) start() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	command := exec.Command(self, p.args...)
	command.Env, command.Stderr = append(os.Environ(), childVariable+"=1"), os.Stderr
	_, errIn := command.StdinPipe()
	out, errOut := command.StdoutPipe()
	if err := errors.Join(errIn, errOut, command.Start()); err != nil {
		return fmt.Errorf("starting %s: %w", p.name, err)
	}
	ended := make(chan error, 1)
	p.command, p.ended = command, ended
	p.ending.Store(false)
	go func() {
		for lines := json.NewDecoder(out); ; {
			var n news
			if lines.Decode(&n) != nil {
				break
			}
			p.hear(n)
		}
		err := command.Wait()
		if !p.ending.Load() {
			p.crash(errors.Join(fmt.Errorf("%s has ended by itself", p.name), err))
		}
		ended <- err
	}()
	return nil
}

// end sends a signal, and returns how the process ended.
func (p *process) end(signal os.Signal) error {
	if p.command == nil {
		return nil
	}
	p.ending.Store(true)
	_ = p.command.Process.Signal(signal) // it fails if the process has ended, which the wait tells
	p.command = nil
	return <-p.ended
}
