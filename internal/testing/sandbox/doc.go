// Package sandbox restricts a function as Lambda does, which AWS's runtime interface emulator does not.
//
// The function is an unprivileged user. It sees the system's programs and its own code, and can write only to /tmp.
// It has no /dev/shm, 1,024 descriptors, and 1,024 processes and threads. Some system calls are refused.
// It is killed if it takes too much memory, and frozen between invocations.
//
// This needs Linux 5.14 or later with user namespaces, and no privilege. The program in confine/ does the part that
// must be done from within.
package sandbox
