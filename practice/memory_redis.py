import runpy  # TRANSITIONAL

runpy.run_module("practice.redis.memory", run_name="__main__")
