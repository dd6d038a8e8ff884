#![no_main]

lexmap_fuzz::target!(REQUESTS);
