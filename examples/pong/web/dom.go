//go:build js

package main

import "syscall/js"

var (
	window   = element{js.Global()}
	document = window.Get("document")
	location = window.Get("location")
)

// element is a part of the page. Its text is only ever set as text, never as HTML.
type element struct{ js.Value }

func byID(id string) element { return element{document.Call("getElementById", id)} }

// add appends a new child.
func (e element) add(tag, class, text string) element {
	child := element{document.Call("createElement", tag)}
	child.Set("className", class)
	child.setText(text)
	e.Call("append", child.Value)
	return child
}

// on listens for the life of the page. handle must not block.
func (e element) on(event string, handle func(event js.Value)) {
	e.Call("addEventListener", event, callback(handle))
}

func callback(handle func(js.Value)) js.Func {
	return js.FuncOf(func(_ js.Value, args []js.Value) any {
		handle(args[0])
		return nil
	})
}

func (e element) setText(text string) { e.Set("textContent", text) }
func (e element) show(shown bool)     { e.Set("hidden", !shown) }
func (e element) value() string       { return e.Get("value").String() }

// await calls back when a promise has settled, with its value or its reason.
func await(promise js.Value, settled func(result js.Value, kept bool)) {
	var kept, broken js.Func
	settle := func(ok bool) js.Func {
		return callback(func(result js.Value) {
			kept.Release()
			broken.Release()
			settled(result, ok)
		})
	}
	kept, broken = settle(true), settle(false)
	promise.Call("then", kept, broken)
}
