package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var commands = []string{"relay", "relay healthcheck", "relay keygen", "relay token", "loadtest", "tunnel host", "tunnel join"}

// flagOrVariable finds a flag where --help lists it, and not where the indented
// text of another mentions it.
var flagOrVariable = regexp.MustCompile(`(?m)^ {2,6}(?:(-\w), )?(--[\w-]+)(=)?|\(\$(\w+)\)`)

// flagFeatures asks the programs themselves.
func flagFeatures() (all []string, err error) {
	for _, command := range commands {
		help, err := runGo(slices.Concat([]string{"run"}, strings.Fields("./cmd/"+command), []string{"--help"})...)
		if err != nil {
			return nil, err
		}
		all = append(all, helpFeatures(command, help)...)
	}
	return all, nil
}

func helpFeatures(command, help string) (features []string) {
	var flag string
	for _, match := range flagOrVariable.FindAllStringSubmatch(help, -1) {
		short, long, takesValue, variable := match[1], match[2], match[3] != "", match[4]
		if long != "" {
			if flag = fmt.Sprintf("cmd/%s: %s", command, long); takesValue {
				flag += "=VALUE"
			}
			features = append(features, flag)
		}
		if short != "" {
			features = append(features, flag+" is also "+short)
		}
		if variable != "" {
			features = append(features, flag+" is also $"+variable)
		}
	}
	return features
}
