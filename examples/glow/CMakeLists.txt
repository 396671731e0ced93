cmake_minimum_required(VERSION 3.22)
project(glow LANGUAGES C)

find_package(gpucompute REQUIRED)
gpucompute_add_module(. NAME glow)
