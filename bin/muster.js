#!/usr/bin/env node
import '../dist/linked/main.js';
