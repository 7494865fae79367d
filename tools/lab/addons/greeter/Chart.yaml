apiVersion: v2
name: greeter
description: Answers HTTP with a greeting and the chart's version.
version: 1.0.0
