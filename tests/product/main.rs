//! The product as users meet it: the real binary and the public library, on generated fixtures.

mod array_files;
mod cubes;
mod damage;
mod deliveries;
mod faults;
mod fill;
mod fixtures;
mod grids;
mod layers;
mod library;
mod main_job;
mod meeting;
mod memory;
mod methods;
mod narrow_scenes;
mod output_folder;
mod properties;
mod report;
mod saved_models;
mod sensors;
mod stac;
mod support;
mod tables;
mod textbook;
mod two_dates;
mod workbooks;
