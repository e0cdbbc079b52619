package main

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
)

// httpFeatures reads the OpenAPI file, to which the tests of httpapi hold the relay.
func httpFeatures() ([]string, error) {
	spec, err := openapi3.NewLoader().LoadFromFile("docs/openapi.yaml")
	if err != nil {
		return nil, err
	}
	return specFeatures(spec), nil
}

// routeLister words an API's features. What a request requires is one line, since
// one more breaks callers; what an answer always has may grow.
type routeLister struct{ features []string }

func specFeatures(spec *openapi3.T) []string {
	var l routeLister
	for route, item := range spec.Paths.Map() {
		for method, operation := range item.Operations() {
			l.operation(method+" "+route, operation)
		}
	}
	return l.features
}

func (l *routeLister) add(format string, args ...any) {
	l.features = append(l.features, "http: "+fmt.Sprintf(format, args...))
}

func (l *routeLister) operation(name string, o *openapi3.Operation) {
	var required []string
	for _, p := range o.Parameters {
		l.add("%s parameter %s %s", name, p.Value.Name, l.schema(name+" "+p.Value.Name, p.Value.Schema, false))
		if p.Value.Required {
			required = append(required, p.Value.Name)
		}
	}
	if o.RequestBody != nil {
		if o.RequestBody.Value.Required {
			required = append(required, "body")
		}
		for _, content := range o.RequestBody.Value.Content {
			l.add("%s takes %s", name, l.schema(name, content.Schema, false))
		}
	}
	l.add("%s requires %v", name, slices.Sorted(slices.Values(required)))
	for status, response := range o.Responses.Map() {
		answer := name + " answers " + status
		if len(response.Value.Content) == 0 {
			l.add("%s", answer)
		}
		for _, content := range response.Value.Content {
			l.add("%s with %s", answer, l.schema(answer, content.Schema, true))
		}
	}
}

// schema lists the fields of a schema, and returns what to call it.
func (l *routeLister) schema(name string, ref *openapi3.SchemaRef, answer bool) string {
	s := ref.Value
	switch {
	case s.Items != nil:
		return "[]" + l.schema(name, s.Items, answer)
	case s.AdditionalProperties.Schema != nil:
		return "map of " + l.schema(name, s.AdditionalProperties.Schema, answer)
	case len(s.Properties) == 0:
		return strings.Join(s.Type.Slice(), " or ")
	case ref.Ref != "":
		name = path.Base(ref.Ref)
	}
	for field, value := range s.Properties {
		l.add("%s.%s %s", name, field, l.schema(name+"."+field, value, answer))
		if answer && slices.Contains(s.Required, field) {
			l.add("%s.%s is always there", name, field)
		}
	}
	if !answer {
		l.add("%s requires %v", name, slices.Sorted(slices.Values(s.Required)))
	}
	return name
}
