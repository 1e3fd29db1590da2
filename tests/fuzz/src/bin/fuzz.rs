#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| deepcode_fuzz::CHOSEN(input));
