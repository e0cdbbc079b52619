package redisstore

import (
	"strings"
	"testing"
)

func TestURLsAreReadAsPeopleWriteThem(t *testing.T) {
	for url, want := range map[string]struct{ where, username, password string }{
		"cache":                                {"redis://cache:6379", "", ""},
		"10.0.0.1:7000\n":                      {"redis://10.0.0.1:7000", "", ""},
		"6380":                                 {"redis://localhost:6380", "", ""},
		"redis:pw@cache":                       {"redis://cache:6379", "redis", "pw"},
		"REDIS://[::1]/":                       {"redis://[::1]:6379", "", ""},
		"rediss://me:pw@my_cache.local:1/15":   {"rediss://my_cache.local:1/15", "me", "pw"},
		"redis://pw@cache":                     {"redis://cache:6379", "", "pw"},
		":a://b@cache":                         {"redis://cache:6379", "", "a://b"},
		"redis://:p%40s+s%25@cache":            {"redis://cache:6379", "", "p@s+s%"},
		"redis://:a@b/c#d%e?f:g=@cache/1":      {"redis://cache:6379/1", "", "a@b/c#d%e?f:g="},
		"redis://:pw@cache?prefix=a@b":         {"redis://cache:6379", "", "pw"},
		"redis+sentinel://me:p/w@a,b:1/main/2": {"redis+sentinel://a:26379,b:1/main/2", "me", "p/w"},
		"rediss+sentinel://a/main":             {"rediss+sentinel://a:26379/main", "", ""},
		"redis+cluster://:p,w@a:1,b":           {"redis+cluster://a:1,b:6379", "", "p,w"},
		"\ufeff'redis://cache/2/'\r\n":         {"redis://cache:6379/2", "", ""},
		"valkeys://me:pw@cache":                {"rediss://cache:6379", "me", "pw"},
		"redis+cluster://a:1, b:2":             {"redis+cluster://a:1,b:2", "", ""},
		"rediss+cluster://a/0":                 {"rediss+cluster://a:6379", "", ""},
	} {
		got, err := parseURL(url)
		if err != nil || got.String() != want.where || got.username != want.username || got.password != want.password {
			t.Errorf("%q is read as %s, %q, %q, %v; want %q", url, got, got.username, got.password, err, want)
		}
	}
}

func TestBadURLsGetAdviceThatShowsNoPassword(t *testing.T) {
	for url, advice := range map[string]string{
		"":                                                  "needs a host",
		"redis-cli -u redis://me:hunter2@cache":             "the URL alone",
		"REDIS_URL=rediss://:hunter2@cache":                 "the URL alone",
		"redis:/:hunter2@cache":                             "the URL alone",
		"redis://:hunter2":                                  "needs a host",
		"redis://me:hunter2":                                "needs a host",
		"redis://:hunter2@":                                 "needs a host",
		"redis://cache:6379:hunter2":                        "needs a host",
		"http://:hunter2@cache":                             "must start with",
		"redis://:hunter2@cache:65536":                      "port",
		"redis://:hunter2@a,b":                              "several hosts",
		"redis://cache/hunter2":                             "database",
		"redis://cache?password=x@hunter2":                  "only options",
		"redis://:x?hunter2=y@cache":                        "%3F",
		"redis://a?sentinel_password=hunter2":               "redis+sentinel://",
		"redis+sentinel://:hunter2@a":                       "master's name",
		"redis+cluster://:hunter2@a/1":                      "only database 0",
		"redis://cache?ca_file=ca.pem":                      "rediss",
		"rediss://cache?ca_file=hunter2":                    "cannot be read",
		"rediss://cache?ca_file=url_test.go":                "not in PEM form",
		"redis+sentinel://a/main&sentinel_password=hunter2": "question mark",
		"redis://cache?prefix={a}":                          "brace",
	} {
		_, err := Open(url, Options{})
		if err == nil || !strings.Contains(err.Error(), advice) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gives %v; want %q in it, and no password", url, err, advice)
		}
	}
}
