// Package tutorial holds the test that follows docs/sdk.md.
package tutorial
