#![no_main]

lexmap_fuzz::target!(LOG);
