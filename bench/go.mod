// The benchmarks have a module of their own, so that the programs that they
// compare Roomrelay with are not dependencies of Roomrelay.
module github.com/roomrelay/roomrelay/bench

go 1.26.0

replace github.com/roomrelay/roomrelay => ../
