//go:build unix && !linux

package execjob

import "syscall"

func dieWithParent(*syscall.SysProcAttr) {}
