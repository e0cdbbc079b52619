package main

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"slices"
	"strings"
)

const module = "github.com/roomrelay/roomrelay/"

// goFeatures lists every package that another module can import, from the
// compiler's export data.
func goFeatures() (all []string, err error) {
	listed, err := runGo("list", "-f", `{{if and .GoFiles (ne .Name "main")}}{{.ImportPath}}{{end}}`, "./...")
	if err != nil {
		return nil, err
	}
	public := slices.DeleteFunc(strings.Fields(listed), isInternal)
	if listed, err = runGo(append([]string{"list", "-deps", "-export", "-f", "{{.ImportPath}} {{.Export}}"}, public...)...); err != nil {
		return nil, err
	}
	exports := map[string]string{}
	for line := range strings.Lines(listed) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		exports[path] = file
	}
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	for _, path := range public {
		pkg, err := compiled.Import(path)
		if err != nil {
			return nil, err
		}
		features, err := packageFeatures(pkg)
		if err != nil {
			return nil, err
		}
		all = append(all, features...)
	}
	return all, nil
}

func isInternal(path string) bool { return slices.Contains(strings.Split(path, "/"), "internal") }

// packageFeatures fails if an exported name mentions a type that users cannot.
func packageFeatures(pkg *types.Package) ([]string, error) {
	l := lister{speller: speller{home: pkg}}
	for _, name := range pkg.Scope().Names() {
		if token.IsExported(name) {
			l.object(pkg.Scope().Lookup(name))
		}
	}
	if len(l.hidden) > 0 {
		return nil, fmt.Errorf("the API of %s has types that users cannot name: %s", pkg.Path(), strings.Join(without(l.hidden, nil), ", "))
	}
	return l.features, nil
}

// lister words a package's features so that an addition changes no line, and an
// incompatible change does.
type lister struct {
	speller
	features []string
}

func (l *lister) add(format string, args ...any) {
	l.features = append(l.features, strings.TrimPrefix(l.home.Path(), module)+": "+fmt.Sprintf(format, args...))
}

func (l *lister) object(object types.Object) {
	switch o := object.(type) {
	case *types.Const:
		l.add("const %s %s = %s", o.Name(), l.spell(o.Type()), o.Val().ExactString())
	case *types.Var:
		l.add("var %s %s", o.Name(), l.spell(o.Type()))
	case *types.Func:
		l.add("func %s%s", o.Name(), l.signature(o.Signature()))
	case *types.TypeName:
		if alias, ok := o.Type().(*types.Alias); ok {
			l.add("type %s%s = %s", o.Name(), l.typeParams(alias.TypeParams()), l.spell(alias))
		} else {
			l.named(o.Type().(*types.Named))
		}
	}
}

func (l *lister) named(t *types.Named) {
	name := t.Obj().Name()
	declared := name + l.typeParams(t.TypeParams())
	switch underlying := t.Underlying().(type) {
	case *types.Interface:
		// One line has all the methods, since one more breaks every implementation.
		l.add("type %s %s", declared, l.spell(underlying))
		return
	case *types.Struct:
		l.add("type %s struct", declared)
		// That a handle, which shows no field, can be compared is an accident.
		if types.Comparable(t) && slices.ContainsFunc(slices.Collect(underlying.Fields()), (*types.Var).Exported) {
			l.add("type %s is comparable", name)
		}
		l.fields(name, underlying)
	default:
		l.add("type %s %s", declared, l.spell(underlying))
	}
	onValue := types.NewMethodSet(t)
	for selection := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		method, receiver := selection.Obj().(*types.Func), name
		if onValue.Lookup(method.Pkg(), method.Name()) == nil {
			receiver = "*" + name
		}
		if method.Exported() {
			l.add("type %s method (%s) %s%s", name, receiver, method.Name(), l.signature(method.Signature()))
		}
	}
}

func (l *lister) fields(name string, s *types.Struct) {
	for field := range s.Fields() {
		switch {
		case field.Embedded():
			l.add("type %s embeds %s", name, l.spell(field.Type()))
		case field.Exported():
			l.add("type %s field %s %s", name, field.Name(), l.spell(field.Type()))
		}
	}
}
