"""Prints a deployed function's variables for sam local's --env-vars: variables.py STACK FUNCTION"""

import json
import sys

import boto3

stack, function = sys.argv[1:]
resource = boto3.client("cloudformation").describe_stack_resource(StackName=stack, LogicalResourceId=function)
config = boto3.client("lambda").get_function_configuration(FunctionName=resource["StackResourceDetail"]["PhysicalResourceId"])
json.dump({function: config["Environment"]["Variables"]}, sys.stdout)
