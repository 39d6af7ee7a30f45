module github.com/gitopsvet/gitopsvet/bench

go 1.26.0
