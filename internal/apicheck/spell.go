package main

import (
	"fmt"
	"go/types"
	"strings"
)

// speller writes types without what no caller depends on: the names of parameters,
// aliases and unexported constraints.
type speller struct {
	home *types.Package
	// hidden are the internal and unexported types that it has met.
	hidden []string
}

func (s *speller) spell(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		return s.name(t)
	case *types.Pointer:
		return "*" + s.spell(t.Elem())
	case *types.Slice:
		return "[]" + s.spell(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), s.spell(t.Elem()))
	case *types.Map:
		return "map[" + s.spell(t.Key()) + "]" + s.spell(t.Elem())
	case *types.Chan:
		return map[types.ChanDir]string{types.SendRecv: "chan ", types.SendOnly: "chan<- ", types.RecvOnly: "<-chan "}[t.Dir()] + s.spell(t.Elem())
	case *types.Signature:
		return "func" + s.signature(t)
	case *types.Struct:
		var fields []string
		for field := range t.Fields() {
			fields = append(fields, field.Name()+" "+s.spell(field.Type()))
		}
		return "struct{" + strings.Join(fields, "; ") + "}"
	case *types.Interface:
		return s.methodsAndTerms(t)
	default:
		return t.String()
	}
}

func (s *speller) name(t *types.Named) string {
	pkg, name := t.Obj().Pkg(), t.Obj().Name()
	if pkg != nil && (isInternal(pkg.Path()) || !t.Obj().Exported()) {
		if constraint, ok := t.Underlying().(*types.Interface); ok && !constraint.IsMethodSet() {
			return s.spell(constraint)
		}
		s.hidden = append(s.hidden, t.String())
	}
	if pkg != nil && pkg != s.home {
		name = strings.TrimPrefix(pkg.Path(), module) + "." + name
	}
	var args []string
	for arg := range t.TypeArgs().Types() {
		args = append(args, s.spell(arg))
	}
	return name + bracketed(args)
}

func (s *speller) methodsAndTerms(t *types.Interface) string {
	var parts []string
	for embedded := range t.EmbeddedTypes() {
		if methods, ok := embedded.Underlying().(*types.Interface); !ok || !methods.IsMethodSet() {
			parts = append(parts, s.spell(embedded))
		}
	}
	for method := range t.Methods() {
		parts = append(parts, method.Name()+s.signature(method.Signature()))
	}
	if len(parts) == 0 {
		return "any"
	}
	return "interface{" + strings.Join(parts, "; ") + "}"
}

func (s *speller) signature(t *types.Signature) string {
	params, results := s.tuple(t.Params()), s.tuple(t.Results())
	if last := len(params) - 1; t.Variadic() {
		params[last] = "..." + strings.TrimPrefix(params[last], "[]")
	}
	text := s.typeParams(t.TypeParams()) + "(" + strings.Join(params, ", ") + ")"
	switch len(results) {
	case 0:
		return text
	case 1:
		return text + " " + results[0]
	default:
		return text + " (" + strings.Join(results, ", ") + ")"
	}
}

func (s *speller) tuple(t *types.Tuple) (each []string) {
	for v := range t.Variables() {
		each = append(each, s.spell(v.Type()))
	}
	return each
}

func (s *speller) typeParams(list *types.TypeParamList) string {
	var each []string
	for param := range list.TypeParams() {
		each = append(each, param.Obj().Name()+" "+s.spell(param.Constraint()))
	}
	return bracketed(each)
}

func bracketed(list []string) string {
	if len(list) == 0 {
		return ""
	}
	return "[" + strings.Join(list, ", ") + "]"
}
