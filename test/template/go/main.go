// Reads the corpus on standard input, and writes it back with what Go's text/template and Sprig make of each template.
package main

import (
	"encoding/json"
	"log"
	"os"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig"
)

type corpus struct {
	Nested map[string]any    `json:"nested"`
	Flat   map[string]string `json:"flat"`
	Cases  []example         `json:"cases"`
}

type example struct {
	Template string `json:"template"`
	Flat     bool   `json:"flat,omitempty"`
	// Null when Go reports an error.
	Output *string `json:"output"`
}

var functions = sprig.TxtFuncMap()

func main() {
	// muster has Go's own, which Sprig hides with one that takes only lists.
	delete(functions, "slice")

	var all corpus
	if err := json.NewDecoder(os.Stdin).Decode(&all); err != nil {
		log.Fatal(err)
	}
	nested := withIntegers(all.Nested)
	for i, each := range all.Cases {
		if each.Flat {
			all.Cases[i].Output = render(each.Template, all.Flat)
		} else {
			all.Cases[i].Output = render(each.Template, nested)
		}
	}
	if err := json.NewEncoder(os.Stdout).Encode(all); err != nil {
		log.Fatal(err)
	}
}

func render(source string, data any) *string {
	var output strings.Builder
	parsed, err := template.New("case").Funcs(functions).Parse(source)
	if err != nil || parsed.Execute(&output, data) != nil {
		return nil
	}
	text := output.String()
	return &text
}

// muster reads a whole number as an integer, where JSON gives Go a float.
func withIntegers(value any) any {
	switch typed := value.(type) {
	case float64:
		if typed == float64(int(typed)) {
			return int(typed)
		}
	case []any:
		for i, item := range typed {
			typed[i] = withIntegers(item)
		}
	case map[string]any:
		for key, item := range typed {
			typed[key] = withIntegers(item)
		}
	}
	return value
}
