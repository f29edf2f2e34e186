package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const (
	sectionKey  = "section"
	leadKey     = "lead"
	helpColumns = 100
)

// inSection returns the annotations of a flag that help lists under a heading.
func inSection(heading string) map[string][]string { return map[string][]string{sectionKey: {heading}} }

// lead keeps some flags in a command's own help. The others that have a section are left to the help topics.
func lead(flags *pflag.FlagSet, names ...string) {
	for _, name := range names {
		flag := flags.Lookup(name)
		flag.Annotations = map[string][]string{sectionKey: flag.Annotations[sectionKey], leadKey: {"yes"}}
	}
}

func leads(flag *pflag.Flag) bool { return flag.Annotations[leadKey] != nil }

// addHelp lists each command's flags by section, and adds a help topic for each section of run's.
func addHelp(root *cobra.Command) {
	cobra.AddTemplateFunc("describeFlags", describeFlags)
	root.SetUsageTemplate(strings.Replace(root.UsageTemplate(),
		"Flags:\n{{.LocalFlags.FlagUsages | trimTrailingWhitespaces}}", "{{describeFlags .}}", 1))

	commands := root.Commands()
	run := commands[slices.IndexFunc(commands, func(cmd *cobra.Command) bool { return cmd.Name() == "run" })]
	sections, _ := bySection(run.Flags())
	for _, s := range sections {
		root.AddCommand(&cobra.Command{Use: s.topic(), Short: s.sample(), Long: s.text(s.heading + " flags of run, submit, stage and plan")})
	}
}

// section is the flags under one heading.
type section struct {
	heading string
	flags   []*pflag.Flag
}

// bySection divides flags by their headings, in the order in which those first appear. The rest have none.
func bySection(flags *pflag.FlagSet) (sections []section, rest section) {
	flags.VisitAll(func(flag *pflag.Flag) {
		heading := strings.Join(flag.Annotations[sectionKey], "")
		i := slices.IndexFunc(sections, func(s section) bool { return s.heading == heading })
		switch {
		case heading == "":
			rest.flags = append(rest.flags, flag)
		case i < 0:
			sections = append(sections, section{heading, []*pflag.Flag{flag}})
		default:
			sections[i].flags = append(sections[i].flags, flag)
		}
	})
	return sections, rest
}

func (s section) topic() string { return strings.ToLower(s.heading) }

// sample names the first few flags, which show what the topic is about.
func (s section) sample() string {
	const few = 4
	var names []string
	for _, flag := range s.flags {
		names = append(names, "--"+flag.Name)
	}
	if len(names) > few {
		names = append(names[:few], "and more")
	}
	return "Flags: " + strings.Join(names, ", ")
}

func (s section) text(title string) string {
	var set pflag.FlagSet
	for _, flag := range s.flags {
		set.AddFlag(flag)
	}
	return title + ":\n" + strings.TrimRight(set.FlagUsagesWrapped(helpColumns), " \n")
}

// describeFlags is the part of a command's help that lists its own flags.
func describeFlags(cmd *cobra.Command) string {
	sections, rest := bySection(cmd.LocalFlags())
	var leading section
	var blocks, topics []string
	for _, s := range sections {
		leading.flags = append(leading.flags, slices.DeleteFunc(slices.Clone(s.flags), func(f *pflag.Flag) bool { return !leads(f) })...)
		blocks = append(blocks, s.text(s.heading))
		topics = append(topics, s.topic())
	}
	switch {
	case len(sections) == 0:
		return rest.text("Flags")
	case len(leading.flags) == 0:
		return strings.Join(append(blocks, rest.text("Other flags")), "\n\n")
	}
	leading.flags = append(leading.flags, rest.flags...)
	more := fmt.Sprintf("For the other flags, see \"%s help TOPIC\":\n  %s", cmd.Root().Name(), strings.Join(topics, ", "))
	return leading.text("Flags that most people need") + "\n\n" + more
}
