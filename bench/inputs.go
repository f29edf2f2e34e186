package main

import (
	"bufio"
	"fmt"
	"os"
)

const ordersHeader = "id,customer,email,city,note,total,day,paid\n"

// orderRow is about 87 bytes in eight columns, one of them quoted.
func orderRow(text []byte, i int) []byte {
	cities := [...]string{"Lisbon", "Oslo", "Kraków", "Nairobi", "Quito"}
	return fmt.Appendf(text, "%d,Customer %d,u%d@example.com,%s,\"ring, then wait\",%d.%d%d,2026-03-%02d,%t\n",
		i, i*7%9973, i%997, cities[i%len(cities)], i%500, i%10, i%9+1, i%28+1, i%3 > 0)
}

func numberLine(text []byte, i int) []byte { return fmt.Appendf(text, "{\"n\":%d}\n", i) }

// generate writes a file a line at a time. This process must stay small, since a child's peak memory starts from its parent's.
func generate(name, header string, lines int, line func([]byte, int) []byte) {
	file := must(os.Create(name))
	out := bufio.NewWriter(file)
	must(out.WriteString(header))
	for i := range lines {
		must(out.Write(line(out.AvailableBuffer(), i)))
	}
	check(out.Flush())
	check(file.Close())
}
