def test_a_services_heap_holds_none_of_the_code_that_it_loads(skyloom):
    body = "".join(f"total = total + (row.field{number} or {number}.5)\n" for number in range(20_000))
    skyloom.write("large.lua", f"return function(row) local total = 0\n{body}return total end")
    assert int(skyloom.start("loads_large").wait_for_log(r"heap: (\d+)")[1]) < 64
